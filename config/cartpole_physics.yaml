# Swing a pole up and balance it, knowing the form of the equations but not the masses or the friction.
/**:
  ros__parameters:
    # What you believe. The lengths are known. The masses are guesses, which serve for any from 0.25 to 1 kg.
    plant:
      type: cartpole
      pole_length: 0.5      # m
      force_limit: 10.0     # N
      track_length: .inf    # m; the benchmark's track has no ends
      cart_mass: 0.5        # kg
      pole_mass: 0.5        # kg
      cart_friction: 0.3    # N s/m, a guess too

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
      type: pinn
      constants: [cart_mass, pole_mass, cart_friction, cart_dry_friction, pole_friction]
      horizon: 0.2          # s of prediction that are fitted
      max_step: 0.05        # s
      width: 8

    learner:
      type: pilco
      iterations: 80
