# Lint, types, import rules, declared dependencies and tests. `--quick` leaves out the tests that
# need Node, Hermes, a browser or a display. Other arguments go to pytest.
. (Join-Path $PSScriptRoot 'setup.ps1')
$selection = @($args | ForEach-Object { if ($_ -eq '--quick') { '-m', 'not slow' } else { $_ } })
Install-TestServers
Install-Project dev

$commands = @(Get-List 'scripts/static-checks.txt' | ForEach-Object { , (-split $_) })
$commands += , (@('pytest', '-q', '-n', '3', '--dist', 'worksteal') + $selection)
$failures = @()
# A script shares the folder and the variables of the prompt that runs it.
$path = $env:PATH
Push-Location -LiteralPath $Root
try {
    $env:PATH = (Join-Path $Venv $Programs) + [IO.Path]::PathSeparator + $path
    foreach ($command in $commands) {
        try { Invoke-Checked @command } catch { $failures += "$_" }
    }
}
finally {
    $env:PATH = $path
    Pop-Location
}
$failures | ForEach-Object { [Console]::Error.WriteLine($_) }
exit [int]($failures.Count -gt 0)
