"""The event table: one row for each fixation or saccade. Every row has every column."""

COLUMNS = (
    "done_ms",  # the sample that settled the event; about 100 ms after a saccade's end
    "kind",
    "start_ms",
    "duration_ms",
    "centroid_x_deg",
    "centroid_y_deg",
    "amplitude_x_deg",  # signed
    "amplitude_y_deg",
    "mean_velocity_x_deg_s",  # signed
    "mean_velocity_y_deg_s",
    "peak_velocity_x_deg_s",  # of absolute values
    "peak_velocity_y_deg_s",
    "mean_acceleration_x_deg_s2",  # of absolute values
    "mean_acceleration_y_deg_s2",
    "acceleration_ratio_x",
    "acceleration_ratio_y",
    "mean_speed_deg_s",
    "peak_speed_deg_s",
)
(
    DONE_MS,
    KIND,
    START_MS,
    DURATION_MS,
    CENTROID_X,
    CENTROID_Y,
    AMPLITUDE_X,
    AMPLITUDE_Y,
    MEAN_VELOCITY_X,
    MEAN_VELOCITY_Y,
    PEAK_VELOCITY_X,
    PEAK_VELOCITY_Y,
    MEAN_ACCELERATION_X,
    MEAN_ACCELERATION_Y,
    ACCELERATION_RATIO_X,
    ACCELERATION_RATIO_Y,
    MEAN_SPEED,
    PEAK_SPEED,
) = range(len(COLUMNS))
WIDTH = len(COLUMNS)

# The values of the column KIND.
FIXATION, SACCADE = 0, 1

# A window with fewer fixations or saccades than this is not scored. Following a dot that jumps once
# a second gives more in most 5 s windows.
MIN_EVENTS = 3
