# Two links on a cart, knowing the form of the equations but not the masses or the friction.
/**:
  ros__parameters:
    # What you believe. The lengths are known. The masses are guesses, which serve for any from 0.25 to 1 kg.
    plant:
      type: double_cartpole
      lengths: [0.6, 0.6]   # m
      force_limit: 20.0     # N
      cart_mass: 0.5        # kg
      masses: [0.5, 0.5]    # kg
      cart_friction: 0.3    # N s/m, a guess too

    # The truth, which only the simulator reads. What is left out under sim.plant is as believed.
    sim:
      plant:
        cart_mass: 0.5      # kg
        masses: [0.5, 0.5]  # kg, uniform rods
        cart_friction: 0.1  # N s/m
      sensor: {position_noise: 0.01, velocity_noise: 0.01}

    task:
      type: swing_up
      dt: 0.05              # s
      horizon: 5.0          # s
      cost_width: 0.5       # m
      start_deviation: 0.1
      start_angle_share: 0.1
      position_tolerance: 0.3

    estimator: {position_noise: 0.01, velocity_noise: 0.01}

    model:
      type: pinn
      constants: [cart_mass, masses, cart_friction, cart_dry_friction, damping]
      horizon: 0.2          # s of prediction that are fitted
      max_step: 0.025       # s
      width: 8

    learner: {type: pilco, threads: 2, iterations: 80}
    experiment: {max_experience: 150.0}
