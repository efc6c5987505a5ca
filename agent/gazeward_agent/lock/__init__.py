"""When the screen should lock. It touches no clock, so a recording can be played to it too."""
