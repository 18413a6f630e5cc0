# The controller of quadrotor_damage on another vehicle: an AscTec Hummingbird, with the constants that RotorPy gives.
/**:
  ros__parameters:
    plant:
      type: quadrotor
      mass: 0.5                             # kg
      inertia: [0.00365, 0.00368, 0.00703]  # kg m^2
      arm: 0.17                             # m
      max_thrust: 12.5                      # N
      lag: 0.005                            # s
      delay: 0.005                          # s
      yaw_torque: 0.0244                    # N m per N
      drag: 0.45                            # 1/s
      yaw_drag: 0.0065                      # N m s
      ground: 0.0                           # m

    sim:
      fault: {time: 3.0, rotor: 0, loss: 0.5}

    task:
      type: hover
      position: [0.0, 0.0, 5.0]             # m

    # Room for what the equations leave out: the airflow through each rotor, and a lag that is on speed, not thrust.
    model:
      type: inclusion
      terms:
        push_x: {ripple: 0.1}
        push_y: {ripple: 0.1}
        push_z: {ripple: 0.3}
        twist_x: {ripple: 3.0}
        twist_y: {ripple: 3.0}
        twist_z: {ripple: 1.0}

    learner:
      type: interval_mpc
