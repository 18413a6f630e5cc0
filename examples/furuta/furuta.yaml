# Swing a Furuta pendulum up. The equations only simulate, brake and home: PILCO learns without them.
/**:
  ros__parameters:
    plant:                       # what you believe
      type: furuta:Furuta
      arm_limit: 2.5             # rad
      torque_limit: 0.3          # N m

    sim:                         # the truth, for a rehearsal
      plant: {arm_inertia: 0.0032, arm_friction: 0.004, pole_mass: 0.07}
      sensor: {position_noise: 0.002, velocity_noise: 0.02}

    task:
      type: swing_up
      dt: 0.03                   # s
      cost_width: 0.15           # m, about half the pole
      position_tolerance: 0.3    # rad, for the arm

    estimator: {position_noise: 0.002, velocity_noise: 0.02}
