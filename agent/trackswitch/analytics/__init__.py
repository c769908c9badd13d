"""What an operator is told about a camera: alarms, zones, counting lines, and whether its tracks are reliable."""
