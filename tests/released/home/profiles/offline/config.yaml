# 我的服务器
mcp_servers:
  notes:
    command: ${PYTHON}
    args:
    - -S
    - ${PUPPET}
    - '{"tools_from": "${FILES}/notes.json", "gate": "${FILES}/may-connect"}'
    env:
      TOKEN: ${keyring:TOKEN}
mcp:
  desktop:
    vault: file
