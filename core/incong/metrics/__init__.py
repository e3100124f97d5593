"""Classification metrics and probability calibration."""
