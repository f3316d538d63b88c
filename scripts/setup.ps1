# Dot-sourced by the other PowerShell scripts: sets up whatever is missing, inside the checkout.
# For Windows PowerShell 5.1 and PowerShell 7.
Set-StrictMode -Version 3
$ErrorActionPreference = 'Stop'
$Root = Split-Path $PSScriptRoot
$Venv = Join-Path $Root '.venv'
$Tools = Join-Path $Root '.tools'
$Programs = if ($env:OS -eq 'Windows_NT') { 'Scripts' } else { 'bin' }

# The first argument is the program. PowerShell itself ignores its exit code.
function Invoke-Checked {
    $program, $rest = $args
    $rest = @($rest | Where-Object { $null -ne $_ })
    # Where stderr is redirected, 5.1 would take any line on it for a failure.
    $ErrorActionPreference = 'Continue'
    & (Get-Command $program -CommandType Application -ErrorAction Stop)[0] @rest
    if ($LASTEXITCODE -ne 0) { throw "$program failed with exit code $LASTEXITCODE." }
}

function Get-Program($Environment, $Name) {
    $suffix = if ($Programs -eq 'Scripts') { '.exe' } else { '' }
    Join-Path (Join-Path $Environment $Programs) "$Name$suffix"
}

# A list that the bash scripts read too, without its comments.
function Get-List($Path) {
    Get-Content -LiteralPath (Join-Path $Root $Path) | Where-Object { $_ -match '^[^#]' }
}

function Get-Fingerprint($Paths) {
    (Get-FileHash -LiteralPath $Paths | ForEach-Object Hash) -join ' '
}

# Windows has a `python` that only offers to install one, so each candidate is tried.
function Find-Python {
    $ErrorActionPreference = 'Continue'
    foreach ($candidate in $env:PYTHON, 'python', 'py', 'python3') {
        if ($candidate -and (Get-Command $candidate -ErrorAction Ignore)) {
            & $candidate -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>&1 | Out-Null
            if ($LASTEXITCODE -eq 0) { return $candidate }
        }
    }
    throw 'Python 3.11 or newer is needed. Install it, or name it in the variable PYTHON.'
}

# Runs the step unless it has succeeded for this key.
function Invoke-Once($Stamp, $Key, $Step) {
    if ((Test-Path -LiteralPath $Stamp) -and [IO.File]::ReadAllText($Stamp) -ceq $Key) { return }
    [Console]::Error.WriteLine("Setting up $(Split-Path $Stamp) ...")
    & $Step | ForEach-Object { [Console]::Error.WriteLine($_) }
    [IO.File]::WriteAllText($Stamp, $Key)
}

function Install-WithPip($Environment, [string[]]$Requirements) {
    if (-not (Test-Path -LiteralPath (Get-Program $Environment 'pip'))) {
        Invoke-Checked (Find-Python) '-m' venv $Environment
    }
    $python = Get-Program $Environment 'python'
    Invoke-Checked $python '-m' pip install --quiet --disable-pip-version-check @Requirements
}

function Install-WithNpm($Folder, $PackageJson) {
    [IO.Directory]::CreateDirectory($Folder) | Out-Null
    [IO.File]::Copy($PackageJson, (Join-Path $Folder 'package.json'), $true)
    Push-Location -LiteralPath $Folder
    try {
        Invoke-Checked npm install --no-package-lock --no-audit --no-fund --ignore-scripts `
            '--loglevel=error'
    }
    finally { Pop-Location }
}

function Install-Project($Extra = '') {
    $constraints = Join-Path $Root 'constraints.txt'
    # Installing compiles the translations, so a change to them calls for it too.
    $sources = @((Join-Path $Root 'pyproject.toml'), $constraints) +
        [IO.Directory]::GetFiles((Join-Path $Root 'resources/translations'), '*.po')
    $project = if ($Extra) { "$Root[$Extra]" } else { $Root }
    Invoke-Once (Join-Path $Venv ".ready$Extra") "$Root $(Get-Fingerprint $sources)" {
        Install-WithPip $Venv '--constraint', $constraints, '--editable', $project
    }
}

function Install-TestServers {
    if (-not (Get-Command npm -ErrorAction Ignore)) {
        throw 'The checks need Node 18.19 or newer. Install it, then try again.'
    }
    foreach ($line in Get-List 'tests/tools/tools.txt') {
        $installer, $name, $wanted = -split $line
        $folder = Join-Path $Tools $name
        $ready = Join-Path $folder '.ready'
        if ($installer -eq 'npm') {
            $wanted = Join-Path $Root $wanted
            Invoke-Once $ready (Get-Fingerprint $wanted) { Install-WithNpm $folder $wanted }
        }
        else {
            Invoke-Once $ready "$Root $name $wanted" { Install-WithPip $folder $wanted }
        }
    }
}
