# A damaged aircraft with unknown dynamics pitches to a target and holds it.
/**:
  ros__parameters:
    plant:
      type: aircraft

    task:
      type: reach
      start: [0.0, 0.0, 0.0, 0.0, 100.0]
      states: [pitch]
      target: [5.0]
      tolerance: 0.5
      dt: 0.01              # s
      horizon: 1.2          # s
      duration: 6.0         # s
      hold_time: 3.0        # s

    # The accelerations of surge, heave and pitch_rate are f1 + g11 elevator + g12 thrust, and so on.
    model:
      type: inclusion
      window: 20
      span: 1
      terms:
        f1: {lipschitz: 0.35}
        f2: {lipschitz: 2.5}
        f3: {lipschitz: 3.5}
        g32: {lipschitz: 0.5}

    learner:
      type: interval_mpc
      weights: {surge: 0.0, heave: 0.0, pitch_rate: 0.001, pitch: 1.0, height: 0.0}
      effort: 0.003
      iterations: 2
      samples: 10
      sample_lower: [-30.0, -1.0]
      sample_upper: [30.0, 1.0]
