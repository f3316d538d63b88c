# Runs Hermes Desktop from this checkout, setting it up first. Arguments are passed on.
. (Join-Path $PSScriptRoot 'setup.ps1')
Install-Project
$program = Get-Command (Get-Program $Venv 'hermes-desktop')
$ErrorActionPreference = 'Continue'
if ($MyInvocation.ExpectingInput) { $input | & $program @args } else { & $program @args }
exit $LASTEXITCODE
