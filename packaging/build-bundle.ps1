# Builds dist\hermes-desktop\ on Windows. This recipe has not been run.
$ErrorActionPreference = "Stop"
Set-Location (Split-Path $PSScriptRoot)
py -3 -m venv .venv
.venv\Scripts\python -m pip install --constraint constraints.txt . Babel pyinstaller
.venv\Scripts\pyinstaller --noconfirm packaging\hermes-desktop.spec
