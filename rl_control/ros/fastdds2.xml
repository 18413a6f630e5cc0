<?xml version="1.0" encoding="UTF-8"?>
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <!-- A lost packet is noticed at the next heartbeat, which by default is 3 s away. -->
    <publisher profile_name="rl_control" is_default_profile="true">
      <times>
        <heartbeatPeriod><sec>0</sec><nanosec>100000000</nanosec></heartbeatPeriod>
      </times>
    </publisher>
  </profiles>
  <!-- Fast DDS would report the shared memory that middleware.py withholds as an error. ROS still reports real ones. -->
  <log>
    <use_default>FALSE</use_default>
  </log>
</dds>
