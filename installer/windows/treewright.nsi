; The installer. packing.py compiles it, and defines the names in capitals.

Unicode true
; Debian's NSIS can make a 64-bit installer, which a Wine without its 32-bit half needs.
!if /FileExists "${NSISDIR}/Stubs/zlib-amd64-unicode"
    Target amd64-unicode
!endif
SetCompressor ${COMPRESSOR}
RequestExecutionLevel user
ManifestDPIAware true

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh

!define Entry "Software\Microsoft\Windows\CurrentVersion\Uninstall\Treewright"
!define Suffix "Software\Classes\.treewright"
!define FileType "Software\Classes\Treewright.Project"

Name "Treewright"
Caption "Treewright ${VERSION} Setup"
BrandingText "Treewright ${VERSION}"
OutFile "${SETUP}"
InstallDir "$LOCALAPPDATA\Programs\Treewright"
InstallDirRegKey HKCU "${Entry}" "InstallLocation"
AllowSkipFiles off

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!define MUI_FINISHPAGE_RUN "$INSTDIR\treewright.exe"
!define MUI_FINISHPAGE_RUN_TEXT "Open Treewright"
!insertmacro MUI_PAGE_FINISH
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Treewright will be removed. Your projects and settings stay."
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Refuse Reason
    MessageBox MB_OK|MB_ICONSTOP "${Reason}" /SD IDOK
    SetErrorLevel 2
    Quit
!macroend

; A program that is running cannot be opened for writing.
!macro WaitUntilClosed Program
    ${DoWhile} ${FileExists} "$INSTDIR\${Program}"
        ClearErrors
        FileOpen $0 "$INSTDIR\${Program}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION \
            "Treewright is running. Save your work and close it first." /SD IDCANCEL IDCANCEL`
            SetErrorLevel 2
            Quit
        ${EndIf}
    ${Loop}
!macroend

!macro AnnounceFileTypes
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Function .onInit
    ${IfNot} ${RunningX64}
    ${OrIfNot} ${AtLeastWin10}
        !insertmacro Refuse "Treewright needs 64-bit Windows 10 or later."
    ${EndIf}
FunctionEnd

Section
    !insertmacro WaitUntilClosed treewright.exe
    !insertmacro WaitUntilClosed treewright-batch.exe
    ; Each version's uninstaller knows that version's files, so none is left to mix with these.
    ${If} ${FileExists} "$INSTDIR\uninstall-treewright.exe"
        DetailPrint "Removing the version that is installed"
        ClearErrors
        ExecWait '"$INSTDIR\uninstall-treewright.exe" /S _?=$INSTDIR' $0
        ${If} ${Errors}
        ${OrIf} $0 != 0
            !insertmacro Refuse "The version in $INSTDIR could not be removed."
        ${EndIf}
    ${ElseIf} ${FileExists} "$INSTDIR\_internal\python3*.dll"
        !insertmacro Refuse "$INSTDIR holds another program. Uninstall it, or choose another folder."
    ${EndIf}

    ; The uninstaller comes first, so that it can clear away an installation that was cut short.
    SetOutPath "$INSTDIR"
    WriteUninstaller "$INSTDIR\uninstall-treewright.exe"
    WriteRegStr HKCU "${Entry}" "DisplayName" "Treewright"
    WriteRegStr HKCU "${Entry}" "DisplayVersion" "${VERSION}"
    WriteRegStr HKCU "${Entry}" "DisplayIcon" "$INSTDIR\treewright.exe"
    WriteRegStr HKCU "${Entry}" "InstallLocation" "$INSTDIR"
    WriteRegStr HKCU "${Entry}" "UninstallString" '"$INSTDIR\uninstall-treewright.exe"'
    WriteRegStr HKCU "${Entry}" "QuietUninstallString" '"$INSTDIR\uninstall-treewright.exe" /S'
    WriteRegDWORD HKCU "${Entry}" "NoModify" 1
    WriteRegDWORD HKCU "${Entry}" "NoRepair" 1
    SectionGetSize 0 $0
    WriteRegDWORD HKCU "${Entry}" "EstimatedSize" $0
    File /r "${FILES}"

    CreateShortcut /NoWorkingDir "$SMPROGRAMS\Treewright.lnk" "$INSTDIR\treewright.exe"
    WriteRegStr HKCU "${Suffix}" "" "Treewright.Project"
    WriteRegStr HKCU "${FileType}" "" "Treewright project"
    WriteRegStr HKCU "${FileType}\DefaultIcon" "" "$INSTDIR\treewright.exe,0"
    WriteRegStr HKCU "${FileType}\shell\open\command" "" '"$INSTDIR\treewright.exe" "%1"'
    !insertmacro AnnounceFileTypes
SectionEnd

Section Uninstall
    !insertmacro WaitUntilClosed treewright.exe
    !insertmacro WaitUntilClosed treewright-batch.exe
    ; File by file, since users may have saved their own in these folders.
    !include "${REMOVAL}"
    Delete "$INSTDIR\uninstall-treewright.exe"
    RMDir "$INSTDIR"

    ; A copy that was installed later, in another folder, keeps its entries.
    ReadRegStr $0 HKCU "${Entry}" "InstallLocation"
    ${If} $0 == $INSTDIR
        Delete "$SMPROGRAMS\Treewright.lnk"
        DeleteRegKey HKCU "${Suffix}"
        DeleteRegKey HKCU "${FileType}"
        DeleteRegKey HKCU "${Entry}"
        !insertmacro AnnounceFileTypes
    ${EndIf}
SectionEnd
