/* Samples an image object with the device's own sampler. The coordinates are normalised, since the
   repeating address modes require that. Expects IS_VOLUME. */

#if IS_VOLUME
typedef float4 Point;
#define IMAGE image3d_t
#define POINT(x, y, z) (float4)(x, y, z, 0)
#else
typedef float2 Point;
#define IMAGE image2d_t
#define POINT(x, y, z) (float2)(x, y)
#endif

kernel void sample(read_only IMAGE picture, sampler_t sampler, global const float *x,
                   global const float *y, global const float *z, int channels,
                   global float *values) {
  const size_t i = get_global_id(0);
  /* A CPU's sampler may read out of bounds at NaN or at a huge coordinate. */
  const Point at = fmin(fmax(POINT(x[i], y[i], z[i]), -1024.0f), 1024.0f);
  const float4 pixel = read_imagef(picture, sampler, at);
  const float each[] = {pixel.x, pixel.y, pixel.z, pixel.w};
  for (int c = 0; c < channels; c++) values[i * channels + c] = each[c];
}
