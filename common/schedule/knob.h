#ifdef TUNE
extern float knobs[64];
extern char knob_set[64];
#define KF(i, v) (knob_set[i] ? knobs[i] : (float)(v))
#define KI(i, v) (knob_set[i] ? (int)knobs[i] : (int)(v))
#else
#define KF(i, v) ((float)(v))
#define KI(i, v) (v)
#endif
