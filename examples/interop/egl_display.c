#include "egl_display.h"

#include <stdio.h>

/* From GL_EXT_memory_object, which the core header leaves out. */
enum { DEVICE_UUID = 0x9597, MOST_DEVICES = 16 };
typedef void get_uuid_function(GLenum name, GLuint index, GLubyte *bytes);

void close_display(EGLDisplay display) {
  eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  eglTerminate(display);
}

/* Makes a context current on the display, and finds rein's name for its GPU. */
static bool open_display(EGLDisplay display, rein_device *device) {
  if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API)) return false;
  EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
  get_uuid_function *get_uuid = (get_uuid_function *)eglGetProcAddress("glGetUnsignedBytei_vEXT");
  rein_uuid uuid = {{0}};
  if (context && get_uuid && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context)) {
    get_uuid(DEVICE_UUID, 0, uuid.bytes);
    if (rein_device_find_uuid(&uuid, device) == REIN_OK) return true;
    printf("not %s: %s\n", glGetString(GL_RENDERER), rein_last_error()->message);
  }
  close_display(display);
  return false;
}

EGLDisplay find_display(rein_device *device) {
  PFNEGLQUERYDEVICESEXTPROC list =
      (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
  EGLDeviceEXT devices[MOST_DEVICES];
  EGLint count = 0;
  if (!list || !list(MOST_DEVICES, devices, &count)) return EGL_NO_DISPLAY;
  for (EGLint i = 0; i < count; i++) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[i], NULL);
    if (display && open_display(display, device)) return display;
  }
  return EGL_NO_DISPLAY;
}
