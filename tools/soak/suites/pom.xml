<?xml version="1.0" encoding="UTF-8"?>
<!-- Only a list for Maven to fetch: the libraries, their tests, and what those need. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>lanner</groupId>
  <artifactId>library-suites</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.commons</groupId><artifactId>commons-lang3</artifactId><version>3.18.0</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId><artifactId>commons-lang3</artifactId><version>3.18.0</version>
      <classifier>tests</classifier>
    </dependency>
    <dependency>
      <groupId>commons-codec</groupId><artifactId>commons-codec</artifactId><version>1.19.0</version>
    </dependency>
    <dependency>
      <groupId>commons-codec</groupId><artifactId>commons-codec</artifactId><version>1.19.0</version>
      <classifier>tests</classifier>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId><artifactId>commons-collections4</artifactId><version>4.5.0</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId><artifactId>commons-collections4</artifactId><version>4.5.0</version>
      <classifier>tests</classifier>
    </dependency>

    <dependency>
      <groupId>org.junit.platform</groupId><artifactId>junit-platform-console-standalone</artifactId><version>1.13.4</version>
    </dependency>
    <dependency>
      <groupId>org.junit-pioneer</groupId><artifactId>junit-pioneer</artifactId><version>1.9.1</version>
      <exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
    <dependency>
      <groupId>org.easymock</groupId><artifactId>easymock</artifactId><version>5.6.0</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId><artifactId>commons-text</artifactId><version>1.13.1</version>
    </dependency>
    <dependency>
      <groupId>commons-io</groupId><artifactId>commons-io</artifactId><version>2.20.0</version>
    </dependency>
    <dependency>
      <groupId>com.google.guava</groupId><artifactId>guava-testlib</artifactId><version>33.3.1-jre</version>
    </dependency>
  </dependencies>
</project>
