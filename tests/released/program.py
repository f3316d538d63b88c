"""One installed copy of the program, today's or the release, driven by its command line."""

import json
import subprocess
from pathlib import Path

from tests.support.provider import browse


class Program:
    def __init__(self, python, home):
        self.python = str(python)
        self.path = str(Path(python).with_name("hermes-desktop"))
        self.home = home

    def command(self, *arguments):
        return [self.path, "--home", str(self.home), "--json", "--yes", *map(str, arguments)]

    def attempt(self, *arguments, stdin=""):
        # Far from any checkout, whose package could stand in for the installed one.
        return subprocess.run(
            self.command(*arguments), input=stdin, capture_output=True, text=True, cwd=self.home
        )

    def __call__(self, *arguments, stdin="", status=0):
        done = self.attempt(*arguments, stdin=stdin)
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)

    def text(self, server, tool, **arguments):
        return self("call", server, tool, "--args", json.dumps(arguments))["content"][0]["text"]

    def login(self, server):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = self.command("login", server, "--no-browser")
        with subprocess.Popen(command, text=True, cwd=self.home, **pipes) as process:
            try:
                browse(next(line for line in process.stderr if line.startswith("http")).strip())
                assert process.wait() == 0, process.stderr.read()
                return json.load(process.stdout)
            finally:
                process.kill()
