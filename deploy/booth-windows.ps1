# Sets up a Windows booth for the user who runs it. It needs Python 3.11 from python.org.
#   powershell -ExecutionPolicy Bypass -File deploy\booth-windows.ps1 -Server gpu01 -KeyFile E:\booth1.key
param(
    [Parameter(Mandatory)] [ValidatePattern('^[\w.-]+(:\d+)?$')] [string] $Server,
    [Parameter(Mandatory)] [string] $KeyFile
)
$ErrorActionPreference = 'Stop'

function Invoke-Checked([string] $Program, [string[]] $Arguments) {
    & $Program @Arguments
    if ($LASTEXITCODE -ne 0) { throw "$Program failed with status $LASTEXITCODE." }
}

$env:FACELAB_HOME = Join-Path $env:LOCALAPPDATA 'facelab'
[Environment]::SetEnvironmentVariable('FACELAB_HOME', $env:FACELAB_HOME, 'User')
$venv = Join-Path $env:FACELAB_HOME 'venv'
if ($venv -cmatch '[^\x20-\x7E]') {
    # psychtoolbox cannot find itself under a path that is not ASCII, as with a Japanese user name.
    # So the program goes elsewhere, in a folder that only this user and administrators can change. The key stays.
    $user = [Security.Principal.WindowsIdentity]::GetCurrent().User.Value
    $folder = Join-Path $env:ProgramData "facelab-$user"
    New-Item -ItemType Directory -Force -Path $folder | Out-Null
    $owners = "*${user}:(OI)(CI)F", '*S-1-5-32-544:(OI)(CI)F', '*S-1-5-18:(OI)(CI)F'
    Invoke-Checked 'icacls' (@($folder, '/inheritance:r', '/grant:r') + $owners)
    $venv = Join-Path $folder 'venv'
}
$python = Join-Path $venv 'Scripts\python.exe'

Invoke-Checked 'py' @('-3.11', '-m', 'venv', '--clear', $venv)
Invoke-Checked $python @('-m', 'pip', 'install', '--upgrade', 'pip')
Invoke-Checked $python @('-m', 'pip', 'install', (Join-Path (Split-Path $PSScriptRoot -Parent) 'client'))
Invoke-Checked $python @('-m', 'faceclient', '--enrol', $KeyFile)

# The console stays open, so that an assistant can read the last message.
$shell = New-Object -ComObject WScript.Shell
$options = @{ booth = ''; check = '--check'; pilot = '--pilot' }
foreach ($name in $options.Keys) {
    $link = $shell.CreateShortcut((Join-Path ([Environment]::GetFolderPath('Desktop')) "facelab $name.lnk"))
    $link.TargetPath = $env:ComSpec
    $link.WorkingDirectory = $venv
    $link.Arguments = "/c Scripts\faceclient.exe --server $Server $($options[$name]) & pause"
    $link.Save()
}
Write-Output 'Done. Double-click "facelab check" on the desktop.'
