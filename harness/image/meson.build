harness_sources += files(
  'box.c',
  'damage.c',
  'ocr/fixed_font.c',
  'ocr/layout.c',
  'ocr/marks.c',
  'ocr/ocr.c',
  'ocr/sheet.c',
  'ocr/strip.c',
  'ocr/tesseract.c',
  'picture.c',
  'png.c',
  'scale.c',
)
