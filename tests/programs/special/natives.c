// The native methods of Natives.java.

#include <jni.h>

// More arguments of each class than there are registers.
JNIEXPORT jdouble JNICALL Java_Natives_weigh(JNIEnv *env, jclass type, jbyte a, jchar b, jshort c, jint d, jlong e,
        jboolean f, jintArray g, jfloat h, jdouble i, jfloat j, jdouble k, jfloat l, jdouble m, jfloat n, jdouble o,
        jfloat p, jdouble q) {
    (void) type;
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * (*env)->GetArrayLength(env, g) + 8 * h + 9 * i + 10 * j
            + 11 * k + 12 * l + 13 * m + 14 * n + 15 * o + 16 * p + 17 * q;
}

JNIEXPORT jbyte JNICALL Java_Natives_narrow(JNIEnv *env, jclass type, jint value) {
    (void) env, (void) type;
    return (jbyte) value;
}

JNIEXPORT jobject JNICALL Java_Natives_callBack(JNIEnv *env, jobject self, jobject value, jint i) {
    jclass type = (*env)->GetObjectClass(env, self);
    jmethodID method = (*env)->GetMethodID(env, type, "called", "(Ljava/lang/Object;I)Ljava/lang/Object;");
    return (*env)->CallObjectMethod(env, self, method, value, i);
}

JNIEXPORT void JNICALL Java_Natives_increment(JNIEnv *env, jclass type, jintArray array) {
    (void) type;
    jint *cells = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    cells[0]++;
    (*env)->ReleasePrimitiveArrayCritical(env, array, cells, 0);
}
