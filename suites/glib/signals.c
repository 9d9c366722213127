/* Makes objects with a property and a signal, connects listeners, and changes them. */
#include <glib-object.h>

typedef struct {
    GObject parent;
    int value;
} Slider;
typedef GObjectClass SliderClass;

G_DEFINE_TYPE(Slider, slider, G_TYPE_OBJECT) /* NOLINT: GLib's macro */

static guint moved;

static void set_value(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    (void)id, (void)spec;
    ((Slider *)object)->value = g_value_get_int(value);
    g_signal_emit(object, moved, 0, g_value_get_int(value));
}

static void slider_class_init(SliderClass *class)
{
    class->set_property = set_value;
    g_object_class_install_property(
        class, 1, g_param_spec_int("value", NULL, NULL, 0, G_MAXINT, 0, G_PARAM_WRITABLE));
    moved = g_signal_new("moved", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                         G_TYPE_NONE, 1, G_TYPE_INT);
}

static void slider_init(Slider *slider)
{
    slider->value = 0;
}

static void listen(Slider *slider, int value, gpointer total)
{
    *(gulong *)total += (gulong)(slider->value + value);
}

int main(void)
{
    gulong total = 0;
    for (int i = 0; i < 10000; i++) {
        GObject *slider = g_object_new(slider_get_type(), "value", i, NULL);
        for (int listeners = 0; listeners <= i % 3; listeners++)
            g_signal_connect(slider, "moved", G_CALLBACK(listen), &total);
        for (int step = 0; step < 20; step++)
            g_object_set(slider, "value", step, NULL);
        g_object_unref(slider);
    }
    g_print("%lu\n", total);
    return 0;
}
