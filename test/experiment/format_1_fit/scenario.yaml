# Swing a pole up from hanging and balance it, knowing nothing of the dynamics.
/**:
  ros__parameters:
    # What you believe. Learning uses only the pole's length, to place its tip, and the limits.
    plant:
      type: cartpole
      pole_length: 0.5      # m
      force_limit: 10.0     # N
      track_length: .inf    # m; the benchmark's track has no ends

    # The truth, which only the simulator reads. What is left out under sim.plant is as believed.
    sim:
      plant:
        cart_mass: 0.5      # kg
        pole_mass: 0.5      # kg, a uniform rod
        pole_length: 0.5    # m
        cart_friction: 0.1  # N s/m
      sensor:
        position_noise: 0.01
        velocity_noise: 0.01
        delay: 0.0          # s

    task:
      type: swing_up
      dt: 0.05              # s
      horizon: 3.0          # s; live
      cost_width: 0.25      # m; live

    estimator:
      position_noise: 0.01
      velocity_noise: 0.01

    model:
      type: gp

    learner:
      type: pilco
