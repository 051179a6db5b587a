wsdist_library(PUBLIC wsdist_run PRIVATE pantor::inja)

# Embeds the page's template and its style.
wsdist_embed(wsdist_report report_template.h report page.html style.css)
