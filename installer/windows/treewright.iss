; The Inno Setup 6 script. installer/build.py compiles it and passes Version.

[Setup]
AppId=Treewright
AppName=Treewright
AppVersion={#Version}
DefaultDirName={autopf}\Treewright
DisableProgramGroupPage=yes
PrivilegesRequired=lowest
PrivilegesRequiredOverridesAllowed=dialog
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
SourceDir=..\..
OutputDir=dist
OutputBaseFilename=treewright-{#Version}-setup
SetupIconFile=build\icons\treewright.ico
UninstallDisplayIcon={app}\treewright.exe
SolidCompression=yes
WizardStyle=modern

[InstallDelete]
; An older version's libraries must not mix with these.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "dist\treewright\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Treewright"; Filename: "{app}\treewright.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.treewright"; ValueType: string; ValueData: "Treewright.Project"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Treewright.Project"; ValueType: string; ValueData: "Treewright project"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Treewright.Project\DefaultIcon"; ValueType: string; ValueData: "{app}\treewright.exe,0"
Root: HKA; Subkey: "Software\Classes\Treewright.Project\shell\open\command"; ValueType: string; ValueData: """{app}\treewright.exe"" ""%1"""

[Run]
Filename: "{app}\treewright.exe"; Description: "Open Treewright"; Flags: nowait postinstall skipifsilent
