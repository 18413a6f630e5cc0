/**:
  ros__parameters:
    use_sim_time: false
    plant:
      type: cartpole
      cart_mass: 0.5
      pole_mass: 0.5
      pole_length: 0.5
      cart_friction: 0.1
      cart_dry_friction: 0.0
      pole_friction: 0.0
      gravity: 9.82
      force_limit: 10.0
      track_length: .inf
    task:
      type: swing_up
      dt: 0.05
      horizon: 3.0
      hold_time: 1.0
      cost_width: 0.25
      start_deviation: 0.01
      angle_tolerance: 0.17453292519943295
      position_tolerance: 0.1
    model:
      type: gp
      iterations: 40
      max_points: 30
      max_delay: 0.1
      mean: physics
      physics:
        knowledge: physics
        constants: []
        doubt: 2.0
        residual: 0.0
        width: 4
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
      type: pilco
      exploration_time: 2.0
      exploration_strength: 1.0
      plans: 32
      iterations: 400
      particles: 32
      learning_rate: 0.03
      adjoint_clip: 20.0
      effort_weight: 0.05
      travel: 0.6
    estimator:
      position_noise: 0.01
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
      max_experience: 30.0
      recordings: []
      confirmations: 5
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
        position_noise: 0.01
        velocity_noise: 0.01
        velocities: true
        delay: 0.0
        rate: 0.0
      plant:
        cart_mass: 0.5
        pole_mass: 0.5
        pole_length: 0.5
        cart_friction: 0.1
        cart_dry_friction: 0.0
        pole_friction: 0.0
        gravity: 9.82
        force_limit: 10.0
        track_length: .inf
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
