# For `rl-control fit`: a Crazyflie 2.1 under Vicon, from NanoBench by Ullah and Baca (syediu/nanobench-iros2026).
/**:
  ros__parameters:
    # Rough guesses. Motion tells only thrust over mass, so the mass stays as it is given.
    plant:
      type: quadrotor
      mass: 0.027                             # kg
      inertia: [1.7e-5, 1.7e-5, 2.9e-5]       # kg m^2
      arm: 0.046                              # m
      max_thrust: 0.15                        # N
      yaw_torque: 0.006                       # N m per N
      yaw_drag: 0.0                           # N m s
      lag: 0.04                               # s
      delay: 0.01                             # s

    task:
      dt: 0.01                                # s

    model:
      type: pinn
      knowledge: physics
      # Torques are small differences of noisy commands, so much is left to the residual; a linear one validates best.
      residual: 0.3
      width: 0

    data:
      rate_frame: world
      keep: {column: pz, range: [0.3, .inf]}  # in the air
      columns:
        time: {name: t}
        x: {name: px}
        y: {name: py}
        z: {name: pz}
        wx: {name: wx_vicon}
        wy: {name: wy_vicon}
        wz: {name: wz_vicon}
        # From PWM, scaled so that the mean carries the weight.
        thrust0: {name: motor_motor_m4, scale: 1.17e-6}
        thrust1: {name: motor_motor_m1, scale: 1.17e-6}
        thrust2: {name: motor_motor_m2, scale: 1.17e-6}
        thrust3: {name: motor_motor_m3, scale: 1.17e-6}
