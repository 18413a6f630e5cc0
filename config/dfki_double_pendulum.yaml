# For `rl-control fit`: the double pendulum of DFKI RIC's Underactuated Lab (dfki-ric-underactuated-lab/double_pendulum).
/**:
  ros__parameters:
    # The masses and lengths are the lab's, rounded. The rest are rough guesses, which the fit identifies.
    plant:
      type: double_pendulum
      masses: [0.56, 0.6]         # kg
      lengths: [0.3, 0.2]         # m
      centres: [0.25, 0.17]       # m
      inertias: [0.01, 0.004]     # kg m^2
      rotor_inertia: 0.002        # kg m^2
      dry_friction: [0.08, 0.08]  # N m
      gravity: 9.81               # m/s^2
      torque_limit: 10.0          # N m

    task:
      type: swing_up
      dt: 0.005                   # s

    model:
      type: pinn
      knowledge: physics
      symmetric: true
      gain_doubt: 1.15            # geared motors need not give all the torque that is logged

    data:
      columns:
        shoulder:
          position: {name: pos1}
          velocity: {name: vel1}
          effort: {name: tau1}
        elbow:
          position: {name: pos2}
          velocity: {name: vel2}
          effort: {name: tau2}
