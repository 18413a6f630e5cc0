# For `rl-control fit`: the Quanser cart-pole of DFKI RIC's Underactuated Lab (dfki-ric-underactuated-lab/robust_codesign).
/**:
  ros__parameters:
    # Rough guesses, which the fit identifies.
    plant:
      type: cartpole
      cart_mass: 0.6            # kg
      pole_mass: 0.15           # kg
      pole_length: 0.35         # m
      cart_dry_friction: 0.5    # N
      gravity: 9.81             # m/s^2
      force_limit: 6.0          # N

    task:
      type: swing_up
      dt: 0.01                  # s

    model:
      type: pinn
      knowledge: physics
      velocity_lag: 0.005       # s; the logged velocities are differences

    data:
      columns:
        cart:
          position: {name: cart_pos}
          velocity: {name: cart_vel}
          effort: {name: force}
        pole:
          position: {name: pend_pos, offset: 3.141592653589793}   # logged as 0 upright
          velocity: {name: pend_vel}
