<?xml version="1.0" encoding="UTF-8"?>
<!-- fastdds2.xml, which has the reasons, in the spelling of Fast DDS 3. Each version refuses the other's. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <data_writer profile_name="rl_control" is_default_profile="true">
      <times>
        <heartbeat_period><sec>0</sec><nanosec>100000000</nanosec></heartbeat_period>
      </times>
    </data_writer>
  </profiles>
  <log>
    <use_default>FALSE</use_default>
  </log>
</dds>
