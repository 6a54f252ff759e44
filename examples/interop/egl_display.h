/* An OpenGL context, with no window, on a device that rein also has. */
#ifndef EGL_DISPLAY_H
#define EGL_DISPLAY_H

#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>

#include <rein/rein.h>

/* Makes the context current, or gives EGL_NO_DISPLAY. */
EGLDisplay find_display(rein_device *device);
void close_display(EGLDisplay display);

#endif
