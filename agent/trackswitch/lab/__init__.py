"""Labels, distortions, scoring, benchmarks, training and the simulator. The daemon imports none of it."""
