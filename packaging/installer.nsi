; The per-user installer of the bundle in dist/windows/. docs/installing.md lists its flags.
; It moves files and asks; installer_steps.py knows about services, homes and start at login.
Target amd64-unicode
ManifestDPIAware true
RequestExecutionLevel user
!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh

!searchparse /file ../hermes_desktop/model/version.py '__version__ = "' VERSION '"'
!define NAME "Hermes Desktop"
!define APPS_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\HermesDesktop"
!define WINDOW "$INSTDIR\hermes-desktop-window.exe"
!define SHORTCUT "$SMPROGRAMS\${NAME}.lnk"
!define LOG "$TEMP\hermes-desktop-setup.log"
!define INCOMING "$INSTDIR\_incoming"
!define OUTGOING "$INSTDIR\_outgoing"
!define HELD "Another program holds a file in $INSTDIR. Close it, then try again."

Name "${NAME}"
OutFile ../dist/windows/hermes-desktop-setup.exe
InstallDir "$LOCALAPPDATA\Programs\${NAME}"
InstallDirRegKey HKCU "${APPS_KEY}" InstallLocation
BrandingText "${NAME} ${VERSION}"
AllowSkipFiles off
ShowUninstDetails show
SpaceTexts none

Var Failure ; Why the last step failed, or nothing.
Var Flags

!define MUI_ICON ../build/windows/hermes-desktop/hermes-desktop.ico
!define MUI_UNICON "${MUI_ICON}"
!define MUI_WELCOMEPAGE_TEXT "This installs ${NAME} ${VERSION} for you alone, in$\n$INSTDIR$\n$\n\
  To upgrade, first quit its window from the tray, and close Hermes and the other apps that use \
  its servers. Your settings and secrets stay as they are."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!define MUI_FINISHPAGE_RUN "${WINDOW}"
!insertmacro MUI_PAGE_FINISH
!define MUI_PAGE_HEADER_TEXT "Before you go"
!define MUI_PAGE_HEADER_SUBTEXT "Choose what happens to your servers."
!define MUI_COMPONENTSPAGE_NODESC
!define MUI_COMPONENTSPAGE_TEXT_TOP "Hermes cannot start a routed server without this program. \
  Leaving makes every profile, and your other apps, work without it. Your Hermes home and the \
  secrets in Credential Manager are never deleted."
!define MUI_COMPONENTSPAGE_TEXT_COMPLIST "Before it is removed:"
!insertmacro MUI_UNPAGE_COMPONENTS
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Runs a step of installer_steps.py, shows what it says, and sets $Failure.
!macro Step FOLDER ARGUMENTS
  Delete "${LOG}"
  nsExec::Exec '"${FOLDER}\hermes-desktop.exe" _setup "${LOG}" ${ARGUMENTS}'
  Pop $0
  StrCpy $Failure ""
  ClearErrors
  FileOpen $1 "${LOG}" r
  ${DoUntil} ${Errors}
    FileReadUTF16LE $1 $2
    StrCpy $2 $2 -2
    DetailPrint $2
    ; The cause comes last, and a string holds only 1,024 characters.
    StrLen $3 $Failure
    ${IfThen} $3 > 500 ${|} StrCpy $Failure $Failure "" -500 ${|}
    StrCpy $Failure "$Failure$2$\n"
  ${Loop}
  FileClose $1
  ${If} $0 == 0
    StrCpy $Failure ""
  ${ElseIf} $Failure == ""
  ${OrIf} $Failure == "$\n"
    !insertmacro Fail "${FOLDER}\hermes-desktop.exe did not run ($0). Install ${NAME} again."
  ${EndIf}
!macroend

!macro Fail TEXT
  StrCpy $Failure "${TEXT}$\n"
  DetailPrint "${TEXT}"
  FileOpen $1 "${LOG}" w
  FileWriteUTF16LE $1 $Failure
  FileClose $1
!macroend

; Only what the bundle has, so that nothing else in the folder is ever touched.
!macro MoveProgram FROM TO
  CreateDirectory "${TO}"
  !insertmacro MovePart "${FROM}" "${TO}" _internal
  !insertmacro MovePart "${FROM}" "${TO}" hermes-desktop.exe
  !insertmacro MovePart "${FROM}" "${TO}" hermes-desktop-window.exe
!macroend

!macro MovePart FROM TO PART
  ${If} ${FileExists} "${FROM}\${PART}"
    Rename "${FROM}\${PART}" "${TO}\${PART}"
  ${EndIf}
!macroend

; All of the program goes, or none of it.
!macro SetProgramAside
  RMDir /r "${OUTGOING}"
  ClearErrors
  !insertmacro MoveProgram $INSTDIR "${OUTGOING}"
  ${If} ${Errors}
    !insertmacro PutProgramBack
  ${EndIf}
!macroend

!macro PutProgramBack
  !insertmacro MoveProgram "${OUTGOING}" $INSTDIR
  RMDir "${OUTGOING}"
  !insertmacro Fail "${HELD}"
!macroend

Function ReplaceProgram
  !insertmacro Step "${INCOMING}" 'release "$INSTDIR"'
  ${IfThen} $Failure != "" ${|} Return ${|}
  !insertmacro SetProgramAside
  ${IfThen} $Failure != "" ${|} Return ${|}
  !insertmacro MoveProgram "${INCOMING}" $INSTDIR
  ${If} ${Errors}
    !insertmacro MoveProgram $INSTDIR "${INCOMING}"
    !insertmacro PutProgramBack
  ${Else}
    RMDir /r "${OUTGOING}"
  ${EndIf}
FunctionEnd

Function Register
  WriteUninstaller "$INSTDIR\uninstall.exe"
  WriteRegStr HKCU "${APPS_KEY}" DisplayName "${NAME}"
  WriteRegStr HKCU "${APPS_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${APPS_KEY}" DisplayIcon "${WINDOW}"
  WriteRegStr HKCU "${APPS_KEY}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${APPS_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${APPS_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${APPS_KEY}" NoModify 1
  WriteRegDWORD HKCU "${APPS_KEY}" NoRepair 1
  CreateShortcut "${SHORTCUT}" "${WINDOW}"
  ; If this fails, the shortcut still works.
  !insertmacro Step $INSTDIR 'label "${SHORTCUT}"'
FunctionEnd

Section
  RMDir /r "${INCOMING}"
  SetOutPath "${INCOMING}"
  File /r ../dist/windows/hermes-desktop/*
  SetOutPath $PROFILE ; The shortcut starts there, and so holds no folder of ours.
  ${Do}
    Call ReplaceProgram
    ${IfThen} $Failure == "" ${|} ${Break} ${|}
    MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Nothing was installed.$\n$\n$Failure" \
      /SD IDCANCEL IDRETRY again
    RMDir /r "${INCOMING}"
    Abort "Nothing was installed."
    again:
  ${Loop}
  RMDir /r "${INCOMING}"
  Call Register
SectionEnd

Section "un.Leave the panel: unroute every server" Leave
  StrCpy $Flags --leave
SectionEnd

Section /o "un.Also copy secrets to .env, as plain text" MoveSecrets
  StrCpy $Flags "$Flags --move-secrets"
SectionEnd

Function un.RemoveProgram
  ; Without its program, as after a virus scanner's work, it can be removed but cannot leave.
  ${If} ${FileExists} "$INSTDIR\hermes-desktop.exe"
  ${OrIf} $Flags != ""
    !insertmacro Step $INSTDIR 'remove "$INSTDIR" $Flags'
    ${IfThen} $Failure != "" ${|} Return ${|}
  ${EndIf}
  !insertmacro SetProgramAside
FunctionEnd

Section -un.Remove
  SetOutPath $PROFILE
  ${Do}
    Call un.RemoveProgram
    ${IfThen} $Failure == "" ${|} ${Break} ${|}
    MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "${NAME} is still installed.$\n$\n$Failure" \
      /SD IDCANCEL IDRETRY again
    Abort "${NAME} is still installed."
    again:
  ${Loop}
  DetailPrint "Any notes on leaving are in ${LOG}"
  SetDetailsPrint textonly ; So that the notes on leaving stay in view.
  RMDir /r "${OUTGOING}"
  Delete "${SHORTCUT}"
  DeleteRegKey HKCU "${APPS_KEY}"
  Delete "$INSTDIR\uninstall.exe"
  RMDir $INSTDIR
SectionEnd

!macro IfFlag FLAG
  ClearErrors
  ${GetOptions} $0 ${FLAG} $1
  ${IfNot} ${Errors}
!macroend

Function un.onInit
  ${GetParameters} $0
  !insertmacro IfFlag /MOVESECRETS
    !insertmacro SelectSection ${MoveSecrets}
  ${EndIf}
  !insertmacro IfFlag /NOLEAVE
    !insertmacro UnselectSection ${Leave}
  ${EndIf}
  Call un.onSelChange
FunctionEnd

; Secrets move only as part of leaving.
Function un.onSelChange
  ${If} ${SectionIsSelected} ${Leave}
    !insertmacro ClearSectionFlag ${MoveSecrets} ${SF_RO}
  ${Else}
    SectionSetFlags ${MoveSecrets} ${SF_RO}
  ${EndIf}
FunctionEnd
