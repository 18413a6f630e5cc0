# A unicycle with unknown dynamics drives to a target after ten random samples.
/**:
  ros__parameters:
    plant:
      type: unicycle

    task:
      type: reach
      start: [-2.0, -2.5, 1.5707963267948966]
      states: [x, y]
      target: [0.0, 0.0]
      tolerance: 0.5        # m
      dt: 0.1               # s
      horizon: 1.0          # s
      duration: 6.0         # s

    # The largest errors of the readings. The simulator's follow these, unless sim.sensor says otherwise.
    estimator:
      state_noise: 0.0
      derivative_noise: 0.0

    # x' = f1 + g11 speed;  y' = f2 + g21 speed;  heading' = f3 + g32 turn_rate
    model:
      type: inclusion
      window: 10
      span: 1
      terms:
        f1: {lipschitz: 0.01}
        f2: {lipschitz: 0.01}
        f3: {lipschitz: 0.01}
        g11: {lipschitz: 1.1, depends_on: [heading]}
        g21: {lipschitz: 1.1, depends_on: [heading]}
        g32: {lipschitz: 0.01, depends_on: [heading]}

    learner:
      type: interval_mpc
      weights: {x: 1.0, y: 1.0, heading: 0.0}
      effort: 0.05
      nodes: 5
      tube_steps: 3
      # As in the published benchmark, the samples back away from the target.
      samples: 10
      sample_lower: [-3.0, -3.141592653589793]
      sample_upper: [0.0, 3.141592653589793]

    guard:
      timeout: 2.4          # control periods
