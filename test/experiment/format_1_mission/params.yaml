/**:
  ros__parameters:
    use_sim_time: false
    plant:
      type: unicycle
      lag: 0.0
      delay: 0.0
      speed_limit: 3.0
      turn_limit: 3.141592653589793
    task:
      type: reach
      dt: 0.1
      horizon: 1.0
      duration: 3.6
      tolerance: 0.5
      hold_time: 1.0
      start:
      - -2.0
      - -2.5
      - 1.5707963267948966
      states:
      - x
      - y
      target:
      - 0.0
      - 0.0
    model:
      type: inclusion
      window: 10
      sweeps: 2
      span: 1
      settling: 10
      timing_error: 0.0
      learn: true
      terms:
        f1:
          lipschitz: 0.01
          depends_on: []
          weights: []
          range:
          - -1000000.0
          - 1000000.0
          min_slopes: []
          max_slopes: []
          drift: 0.0
          ripple: 0.0
          nominal: 0.0
        f2:
          lipschitz: 0.01
          depends_on: []
          weights: []
          range:
          - -1000000.0
          - 1000000.0
          min_slopes: []
          max_slopes: []
          drift: 0.0
          ripple: 0.0
          nominal: 0.0
        f3:
          lipschitz: 0.01
          depends_on: []
          weights: []
          range:
          - -1000000.0
          - 1000000.0
          min_slopes: []
          max_slopes: []
          drift: 0.0
          ripple: 0.0
          nominal: 0.0
        g11:
          lipschitz: 1.1
          depends_on:
          - heading
          weights: []
          range:
          - -1000000.0
          - 1000000.0
          min_slopes: []
          max_slopes: []
          drift: 0.0
          ripple: 0.0
          nominal: 0.0
        g21:
          lipschitz: 1.1
          depends_on:
          - heading
          weights: []
          range:
          - -1000000.0
          - 1000000.0
          min_slopes: []
          max_slopes: []
          drift: 0.0
          ripple: 0.0
          nominal: 0.0
        g32:
          lipschitz: 0.01
          depends_on:
          - heading
          weights: []
          range:
          - -1000000.0
          - 1000000.0
          min_slopes: []
          max_slopes: []
          drift: 0.0
          ripple: 0.0
          nominal: 0.0
    learner:
      type: interval_mpc
      relaxation: blend
      blend: 0.5
      effort: 0.05
      smoothness: 0.0
      dither: 0.0
      nodes: 5
      iterations: 1
      solver_iterations: 200
      limit_margin: 0.1
      samples: 10
      sample_lower:
      - -3.0
      - -3.141592653589793
      sample_upper:
      - 0.0
      - 3.141592653589793
      tube_steps: 3
      weights:
        x: 1.0
        y: 1.0
        heading: 0.0
      limits:
        x:
        - -.inf
        - .inf
        y:
        - -.inf
        - .inf
        heading:
        - -.inf
        - .inf
    estimator:
      state_noise: 0.0
      derivative_noise: 0.0
    guard:
      timeout: 2.4
      descent_speed: 1.0
    experiment:
      seed: 0
      record: true
    robot:
      state_topic: joint_states
      imu_topic: imu
      command_topic: commands
      twist_frame: body
    sim:
      max_step: 0.005
      network: false
      fault:
        time: 0.0
        rotor: 0
        loss: 0.0
        mass: 1.0
        wind:
        - 0.0
        - 0.0
        - 0.0
      odometry_every: 1
      plant:
        lag: 0.0
        delay: 0.0
        speed_limit: 3.0
        turn_limit: 3.141592653589793
      sensor:
        state_noise: 0.0
        derivative_noise: 0.0
