"""Each process computes on one thread: idle pools of threads only take time from a control loop, or from other runs."""

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
