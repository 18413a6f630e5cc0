# A hovering quadrotor loses most of one rotor's thrust, untold, and relearns how to fly.
/**:
  ros__parameters:
    # What you believe: the healthy vehicle.
    plant:
      type: quadrotor
      mass: 0.75                        # kg
      inertia: [0.0025, 0.0021, 0.0043] # kg m^2
      arm: 0.125                        # m, from the centre to each rotor
      max_thrust: 8.5                   # N, of each rotor
      lag: 0.033                        # s
      delay: 0.005                      # s: commands act one step late
      yaw_torque: 0.022                 # N m per N
      drag: 0.3                         # 1/s
      yaw_drag: 0.008                   # N m s
      ground: 0.0                       # m

    # The truth, which only the simulator reads. The rest of it is as believed.
    sim:
      fault: {time: 3.0, rotor: 0, loss: 0.7}

    task:
      type: hover
      position: [0.0, 0.0, 5.0]         # m
      dt: 0.005                         # s
      horizon: 0.7                      # s; live
      duration: 8.0                     # s

    # The largest errors, not standard deviations.
    estimator:
      position_noise: 0.005             # m
      velocity_noise: 0.02              # m/s
      attitude_noise: 0.01              # rad
      gyro_noise: 0.02                  # rad/s
      accelerometer_noise: 0.2          # m/s^2

    # `rl-control check quadrotor_damage --print` shows the bounds on each unknown term.
    model:
      type: inclusion

    learner:
      type: interval_mpc
      relaxation: blend                 # live, as are the weights
      weights: {position: 1000.0, velocity: 80.0, tilt: 10.0, heading: 0.1, tilt_rate: 0.05, yaw_rate: 0.003}
