/**:
  ros__parameters:
    use_sim_time: false
    plant:
      type: cartpole
      cart_mass: 0.5
      cart_friction: 0.1
      cart_dry_friction: 0.0
      gravity: 9.82
      force_limit: 10.0
      track_length: 4.8
      pole_mass: 0.5
      pole_length: 0.5
      pole_friction: 0.0
    task:
      type: balance
      dt: 0.05
      horizon: 3.0
      hold_time: 1.0
      cost_width: 0.25
      start_deviation: 0.02
      start_angle_share: 1.0
      angle_tolerance: 0.17453292519943295
      position_tolerance: 0.5
      fall_angle: 0.4188790204786391
    model:
      type: gp
      kernel: harmonic
      iterations: 40
      max_points: 400
      max_delay: 0.1
      mean: zero
      physics:
        knowledge: physics
        constants: []
        doubt: 2.0
        gain_doubt: 1.0
        residual: 0.03
        width: 16
        constrained: true
        symmetric: false
        collocation: 500
        horizon: 0.5
        max_step: 0.025
        max_delay: 0.1
        velocity_lag: 0.0
        robust: true
        windows: 600
        rounds: 12
    learner:
      type: dqn
      forces:
      - -4.0
      - -1.0
      - 0.0
      - 1.0
      - 4.0
      hidden:
      - 8
      hidden_multiple: 0
      activation: relu
      weight_deviation: 0.0
      bias_deviation: 0.1
      normalise: true
      learning_rate: 0.008
      gradient_clip: 10.0
      discount: 0.995
      batch_size: 64
      memory: 200000
      random_episodes: 3
      train_every: 16
      updates: 6
      lookahead: 3
      exploration_episodes: 2
      final_exploration: 0.05
      target_every: 28
      huber: .inf
      double: true
    estimator:
      position_noise: 0.002
      velocity_noise: 0.01
      linear_agility: 30.0
      angular_agility: 150.0
    guard:
      timeout: 2.4
      reaction_time: 0.05
      braking: 0.6
      margin: 0.06
    homing:
      position_tolerance: 0.05
      velocity_tolerance: 0.3
      timeout: 120.0
      strength: 0.6
    experiment:
      seed: 0
      record: true
      max_experience: 2.5
      recordings: []
      confirmations: 20
      confidence: 0.9
      wait_for_operator: false
    robot:
      joints:
      - cart
      - pole
      state_topic: joint_states
      command_topic: commands
      offsets:
      - 0.0
      - 0.0
      signs:
      - 1.0
      - 1.0
      effort_scales:
      - 1.0
      use_velocities: true
      check_wiring: true
    sim:
      max_step: 0.005
      network: false
      sensor:
        position_noise: 0.002
        velocity_noise: 0.01
        velocities: true
        delay: 0.0
        rate: 0.0
      plant:
        cart_mass: 0.5
        cart_friction: 0.1
        cart_dry_friction: 0.0
        gravity: 9.82
        force_limit: 10.0
        track_length: 4.8
        pole_mass: 0.5
        pole_length: 0.5
        pole_friction: 0.0
    data:
      state_topic: ''
      command_topic: ''
      joints: []
      command_order: []
      effort_is_command: false
      command_delay: 0.0
      command_timeout: 0.0
      velocity_frame: usual
      rate_frame: body
      longest_gap: 0.0
      spike_threshold: 10.0
      keep:
        column: ''
        range:
        - -.inf
        - .inf
      columns:
        time:
          name: ''
          unit: ''
          scale: 1.0
          offset: 0.0
        cart:
          position:
            name: ''
            unit: ''
            scale: 1.0
            offset: 0.0
          velocity:
            name: ''
            unit: ''
            scale: 1.0
            offset: 0.0
          effort:
            name: ''
            unit: ''
            scale: 1.0
            offset: 0.0
        pole:
          position:
            name: ''
            unit: ''
            scale: 1.0
            offset: 0.0
          velocity:
            name: ''
            unit: ''
            scale: 1.0
            offset: 0.0
