# 我的服务器
mcp_servers:
  notes:
    command: @PROGRAM@
    args: [connect, notes, --home, @HOME@, --errors-as-text]
    env:
      PYTHON: "${PYTHON}"
      PUPPET: "${PUPPET}"
      FILES: "${FILES}"
    timeout: 510
    connect_timeout: 90
    desktop:
      server:
        command: ${PYTHON}
        args:
        - -S
        - ${PUPPET}
        - '{"tools_from": "${FILES}/notes.json", "gate": "${FILES}/may-connect"}'
        env:
          TOKEN: "${keyring:notes/TOKEN}"
          LONG: ${keyring:notes/LONG}
        tools:
          exclude: [spare]
  held:
    command: ${PYTHON}
    args:
    - -S
    - ${PUPPET}
    - '{"tools_from": "${FILES}/held.json", "gate": "${FILES}/may-connect"}'
    desktop:
      hold: true
  flagged:
    command: ${PYTHON}
    args:
    - -S
    - ${PUPPET}
    - '{"tools_from": "${FILES}/flagged.json", "gate": "${FILES}/may-connect"}'
  shell:
    command: sh
    args:
    - -c
    - ': .bashrc; exec "$0" "$@"'
    - ${PYTHON}
    - -S
    - ${PUPPET}
    - '{"tools_from": "${FILES}/shell.json", "gate": "${FILES}/may-connect"}'
  blocked:
    command: sh
    args:
    - -c
    - ': .bashrc; exec "$0" "$@"'
    - ${PYTHON}
    - -S
    - ${PUPPET}
    - '{"tools_from": "${FILES}/shell.json", "gate": "${FILES}/may-connect"}'
  cloud:
    url: ${CLOUD}/mcp
    auth: oauth
