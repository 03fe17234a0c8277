<?xml version="1.0" encoding="UTF-8"?>
<!-- The profiler that runs beside Lanner's sampler. Its jar holds the native library. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>lanner</groupId>
  <artifactId>guest</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>tools.profiler</groupId><artifactId>async-profiler</artifactId><version>4.1</version>
    </dependency>
  </dependencies>
</project>
