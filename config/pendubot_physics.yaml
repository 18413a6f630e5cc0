# The Pendubot, knowing the form of the equations but not the masses or the friction.
/**:
  ros__parameters:
    # What you believe. The lengths are known. The masses are guesses, which serve for any from 0.25 to 1 kg.
    plant:
      type: pendubot
      lengths: [0.5, 0.5]   # m
      torque_limit: 3.5     # N m
      masses: [0.5, 0.5]    # kg

    # The truth, which only the simulator reads. What is left out under sim.plant is as believed.
    sim:
      plant:
        masses: [0.5, 0.5]  # kg, uniform rods
      sensor: {position_noise: 0.01, velocity_noise: 0.01}

    task:
      type: swing_up
      dt: 0.05              # s
      horizon: 3.0          # s
      cost_width: 0.25      # m
      start_deviation: 0.1
      start_angle_share: 0.1

    estimator: {position_noise: 0.01, velocity_noise: 0.01}

    model:
      type: pinn
      constants: [masses, damping, dry_friction]
      horizon: 0.2          # s of prediction that are fitted
      max_step: 0.025       # s
      width: 8

    learner: {type: pilco, threads: 2, iterations: 80}
    experiment: {max_experience: 90.0}
