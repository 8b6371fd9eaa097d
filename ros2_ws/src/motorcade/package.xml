<?xml version="1.0"?>
<package format="3">
  <name>motorcade</name>
  <version>0.1.0</version>
  <description>Motorcade's core: the world, the driving stack and missions.</description>
  <maintainer email="maintainers@motorcade.invalid">Motorcade maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- The Python dependencies are newer than Ubuntu's and come from pyproject.toml. -->
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
