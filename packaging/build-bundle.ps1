# Builds dist\windows\hermes-desktop\, which runs without Python, and tests it. Where NSIS has
# its 64-bit parts, packaging\installer.nsi then makes an installer of it. For Windows.
. (Join-Path $PSScriptRoot '../scripts/setup.ps1')
Install-Project 'dev,bundle'
$python = Get-Program $Venv 'python'
Push-Location -LiteralPath $Root
try {
    Invoke-Checked $python '-m' PyInstaller --noconfirm --log-level WARN `
        --distpath dist/windows --workpath build/windows packaging/hermes-desktop.spec
    Invoke-Checked $python '-m' pytest '-q' tests/packaging/check_bundle.py
}
finally { Pop-Location }
