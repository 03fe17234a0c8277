/** A module, so that the same classes run with -cp, -jar and -m. */
module app {
    requires java.compiler;
    requires java.management;
}
