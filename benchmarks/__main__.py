"""Run the named benchmarks, or all of them, one at a time."""

import subprocess
import sys

ALL = "timing", "learning", "gradient", "moments", "whole_run", "rig_learning", "latency", "faults", "remote_learners"
ALL += "endurance", "quadrotor", "soundness", "reference_tubes", "scarce_data", "other_vehicle", "mpc_speed", "reading"
ALL += "real_data", "knowledge", "hopper", "model_choices", "fit_speed"
ALL += "model_free", "gridworld", "study"

for name in sys.argv[1:] or ALL:
    print(f"# {name}", flush=True)
    subprocess.run([sys.executable, "-u", "-m", f"benchmarks.{name}"], check=True)
