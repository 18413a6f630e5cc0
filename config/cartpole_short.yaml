# A short, fast pole on a short track, controlled at only 10 Hz: the settings of PILCO's physical rig.
/**:
  ros__parameters:
    # What you believe. Learning uses only the lengths, to place the tip, and the limits.
    plant:
      type: cartpole
      pole_length: 0.125    # m
      force_limit: 10.0     # N
      track_length: 0.7     # m
      cart_mass: 0.7        # kg; only the guard uses the masses, to brake
      pole_mass: 0.32       # kg, a uniform rod

    # The truth, which only the simulator reads. What is left out under sim.plant is as believed.
    sim:
      plant:
        cart_friction: 0.1  # N s/m
      sensor: {position_noise: 0.01, velocity_noise: 0.01}

    task:
      type: swing_up
      dt: 0.1               # s
      horizon: 2.5          # s
      cost_width: 0.07      # m

    estimator: {position_noise: 0.01, velocity_noise: 0.01}
    model: {type: gp}
    learner: {type: pilco}
