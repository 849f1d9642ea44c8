/* Calls classifier.mlir from C:
 *
 *   hloom build examples/classifier.mlir --name classifier --output out
 *   cc examples/classify.c -I out -L out -lclassifier -Wl,-rpath,'$ORIGIN' -o out/classify
 *   out/classify
 */
#include <stdio.h>

#include "classifier.h"

enum { CLASSES = classifier_ARG2_LENGTH, FEATURES = classifier_ARG1_LENGTH / CLASSES };

static float x[classifier_ARG0_LENGTH], weights[classifier_ARG1_LENGTH], bias[CLASSES];
static float probabilities[classifier_RESULT0_LENGTH];

int main(void) {
  /* Feature i speaks for class i, and row i has that feature with strength i + 1. */
  for (int i = 0; i < CLASSES; i++) {
    weights[i * CLASSES + i] = 1;
    x[i * FEATURES + i] = (float)(i + 1);
  }
  int status = classifier(x, weights, bias, probabilities);
  if (status != 0) {
    fprintf(stderr, "classifier failed with status %d\n", status);
    return 1;
  }
  for (int i = 0; i < 3; i++)
    printf("row %d is of class %d with probability %.4f\n", i, i, probabilities[i * CLASSES + i]);
  return 0;
}
