from pathlib import Path

ROOT = Path(__file__).parents[1]
# Setting these moves the recovery folder and the log, on every system.
HOME_VARIABLES = (
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"),
    *("WIN_PD_OVERRIDE_APPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"),
)
