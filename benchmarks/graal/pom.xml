<?xml version="1.0" encoding="UTF-8"?>
<!-- Graal, for the third column. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>lanner</groupId>
  <artifactId>graal</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.graalvm.compiler</groupId><artifactId>compiler</artifactId><version>25.0.1</version>
    </dependency>
  </dependencies>
</project>
