"""From observations to calibrated evidence: profiles, calibration, the site and identification."""
