# A multirotor whose autopilot keeps the attitude loop visits waypoints, through a change of mass and wind.
# With --robot it talks to MAVROS. Without, it rehearses on a simple model.
/**:
  ros__parameters:
    plant:
      type: autopilot
      max_acceleration: 5.0     # m/s^2, along each axis
      lag: 0.08                 # s, of the autopilot's attitude loop
      delay: 0.0333333333       # s, from odometry until the setpoint that answers it acts
      ground: 0.0               # m, in the odometry's frame

    robot:
      state_topic: /mavros/local_position/odom
      command_topic: /mavros/setpoint_accel/accel
      twist_frame: body

    # The rehearsal's truth.
    sim:
      fault: {time: 4.0, mass: 1.25, wind: [3.0, -2.0, 0.0]}

    task:
      type: waypoints
      position: [0.0, 0.0, 5.0]                               # m, east, north and up
      waypoints: [2.0, 0.0, 5.0,  2.0, 2.0, 6.0,  0.0, 0.0, 5.0]
      speed: 1.0                # m/s; live
      leash: 0.5                # m
      dt: 0.0333333333          # s: no shorter than the odometry's period
      horizon: 1.5              # s; live
      duration: 14.0            # s, in simulation

    # The largest errors, not standard deviations.
    estimator:
      position_noise: 0.005     # m
      velocity_noise: 0.02      # m/s
      attitude_noise: 0.01      # rad

    model:
      type: inclusion
      timing_error: 0.03        # s

    learner:
      type: interval_mpc
      effort: 0.3
      smoothness: 1.0

    guard:
      timeout: 8.0              # control periods without odometry, after which streaming stops
