# One day worker who flies across time zones, with the channels of an actigraph.
people: 1
format: csv
channels: [light_lux, activity_counts]
schedules: {day: 0, night: 0, rotating: 0, jet_lag: 1}
